"""Starting the user's programs, giving them a task, and checking what they answer."""
