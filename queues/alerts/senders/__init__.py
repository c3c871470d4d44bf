"""One try at delivering a notice, in the form that its receiver takes."""
