"""Starting and joining Ray, the task that workers run, and the pool of tasks in flight."""
