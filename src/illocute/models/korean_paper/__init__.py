"""The networks of Cho and colleagues."""
