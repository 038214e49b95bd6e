package record

// maxTextCacheBytes is the total length in bytes of the keys and values at which a TextCache is cleared.
const maxTextCacheBytes = 2 << 20

// A TextCache interns strings that many records repeat, such as system prompts, so that each is decoded and allocated
// once. The zero value is ready to use. A TextCache is not safe for concurrent use.
type TextCache struct {
	textByLiteral map[string]string
	totalBytes    int
}

// GetText returns the same value as node.GetText.
func (c *TextCache) GetText(node *Node) string {
	if node == nil || node.Kind != KindString || len(node.Raw) > maxTextCacheBytes {
		return node.GetText()
	}
	if text, isCached := c.textByLiteral[string(node.Raw)]; isCached {
		return text
	}
	if c.textByLiteral == nil || c.totalBytes > maxTextCacheBytes {
		c.textByLiteral = map[string]string{}
		c.totalBytes = 0
	}
	text := node.GetText()
	c.textByLiteral[string(node.Raw)] = text
	c.totalBytes += len(node.Raw) + len(text)
	return text
}
