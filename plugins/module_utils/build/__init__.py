"""Builds firmware and images on the controller."""
