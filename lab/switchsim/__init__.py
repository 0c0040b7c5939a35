"""Cisco IOS and Arista EOS switches, as far as layer 2 goes. It shares no code with the drivers that it tests."""
