"""The provider's daily work, done through the isolation service and the provider's own airlocks."""
