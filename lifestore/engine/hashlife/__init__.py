"""HashLife of either radix: what the 9-ary and the radix-2 stepper share."""
