---
minor_changes:
  - >-
    The early userspace now stops a member's boot, and says why, if ``member.json`` has a field that it does not know.
    Such a field might ask for a protection that it would not give.
