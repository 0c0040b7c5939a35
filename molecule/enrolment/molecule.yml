---
# Enrolling a light node again, after new firmware or with another TPM.
scenario:
  name: enrolment
