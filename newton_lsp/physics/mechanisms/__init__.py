"""How joints connect bodies: mechanisms, their trees and their roots."""
