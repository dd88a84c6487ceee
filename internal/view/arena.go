package view

// Arena makes copies of strings, many to an allocation. The zero value is ready to use.
type Arena struct{ block []byte }

// Keep returns a copy of text that is valid until [Arena.Reset].
func (a *Arena) Keep(text string) string {
	const minBlock, maxBlock = 256, 1 << 20
	if len(text) > cap(a.block)-len(a.block) {
		a.block = make([]byte, 0, max(len(text), minBlock, 2*min(cap(a.block), maxBlock/2)))
	}
	a.block = append(a.block, text...)
	return String(a.block[len(a.block)-len(text):])
}

// Reset lets later copies overwrite earlier ones.
func (a *Arena) Reset() { a.block = a.block[:0] }
