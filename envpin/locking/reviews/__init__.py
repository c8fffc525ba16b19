"""Reviews hold a plan against evidence that only its releases show, and propose claims."""
