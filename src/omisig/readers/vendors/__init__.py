"""One reader for each format, with a `recognise` and a `read`, and the parts that they share."""
