"""Reading text: asking, routing and recording; and training, testing and watching the readers."""
