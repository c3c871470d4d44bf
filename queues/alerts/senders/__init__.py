"""One try at delivering a notification, in the form that its receiver takes."""
