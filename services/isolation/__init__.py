"""The isolation service: it moves switch ports between VLANs and presses power buttons."""
