"""The provider's preflight, which borrows the BMC drivers. The isolation service never runs it."""
