"""A simulated person in front of a simulated camera and hand tracker."""
