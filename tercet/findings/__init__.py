"""Each result of a comparison as a picture, a sentence, a table and a sentence for the methods text."""
