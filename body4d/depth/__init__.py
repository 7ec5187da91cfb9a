"""People in depth pictures: finding them, and the views from which their actions are learned."""
