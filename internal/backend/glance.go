package backend

// Glance returns a key's string if that takes no lock, and else "". The key may be on the caller's stack.
func (e *Embedded) Glance(key string) string {
	text, _, _ := e.handle.TryText(key)
	return text
}
