---
timer_variables: ""
