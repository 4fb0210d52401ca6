"""Tables, whatever they are kept in."""
