package yamldoc

// countEntries returns about how many keys and list items a text has, without parsing it. The parser makes one
// to three nodes of each, and a node takes some 200 bytes where its text may have taken two.
//
// It also counts punctuation in quotes and comments, since only the parser could tell that apart.
func countEntries(content []byte) (entries int) {
	var previous byte
	// After a comma or an opening bracket, an entry has been counted whose colon may be still to come.
	isCounted := false
	for _, b := range content {
		// UTF-16 has these between the characters. YAML has line breaks outside ASCII too.
		if b == 0 {
			continue
		}
		isBlank := b <= ' ' || b >= 0x80
		switch {
		case b == ',' || b == '[' || b == '{':
			entries++
			isCounted = true
		case b == ']' || b == '}':
			isCounted = false
		case isBlank && previous == ':' && isCounted:
			isCounted = false
		case isBlank && (previous == ':' || previous == '-' || previous == '?'):
			entries++
		}
		previous = b
	}
	return entries
}
