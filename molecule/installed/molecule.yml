---
# The collection as users get it: built, and installed outside the checkout.
scenario:
  name: installed
