"""Labels and sentences, read off the weights. Tables keep to ASCII, for every spreadsheet."""
