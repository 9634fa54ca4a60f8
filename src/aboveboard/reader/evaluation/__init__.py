"""What a reader is tested against: its untrained self, and the same items made harder."""
