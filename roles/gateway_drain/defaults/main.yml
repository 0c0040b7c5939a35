---
gateway_drain_done: false
