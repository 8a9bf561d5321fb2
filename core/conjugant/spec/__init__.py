"""From a user's sweep spec to the resolved configurations of its runs."""
