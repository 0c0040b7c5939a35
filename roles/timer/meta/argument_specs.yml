---
argument_specs:
  main:
    short_description: Repeat a playbook
    description: Runs a playbook on the controller from a systemd timer, as the owner of BOLTED_HOME's files.
    options:
      timer_name:
        type: str
        description: A name for the job, which becomes part of the units' names.
        required: true
      timer_playbook:
        type: str
        description: The playbook that the timer runs.
        required: true
      timer_needs:
        type: str
        description: A file in BOLTED_HOME. While that file does not exist, the timer skips its job.
        required: true
      timer_variables:
        type: str
        description: The playbook's extra variables, as JSON. By default they are read from the file in timer_needs.
        default: ''
      timer_interval:
        type: int
        description: The seconds between the end of one run and the start of the next.
        required: true
      timer_state:
        type: str
        description: Whether the timer is to exist.
        choices:
          - present
          - absent
        required: true
