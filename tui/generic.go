package tui

// when returns a value, such as a reason, while its condition holds.
func when[T any](condition bool, value T) (otherwise T) {
	if condition {
		return value
	}
	return otherwise
}

func either[T any](condition bool, value, otherwise T) T {
	if condition {
		return value
	}
	return otherwise
}

func each[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func clamp(value, lowest, highest int) int { return max(lowest, min(value, highest)) }
