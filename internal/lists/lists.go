// Package lists has the operations on slices that package slices lacks. Each leaves its argument as it is.
// One that returns a slice gives nil for no items and, unless it sorts them, keeps their order.
package lists

import (
	"cmp"
	"slices"
)

// Map converts each item.
func Map[T, U any](items []T, convert func(T) U) []U {
	converted := slices.Grow([]U(nil), len(items))
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}

// FlatMap converts each item to any number of others.
func FlatMap[T, U any](items []T, convert func(T) []U) (converted []U) {
	for _, item := range items {
		converted = append(converted, convert(item)...)
	}
	return converted
}

// Filter has the items for which keep is true.
func Filter[T any](items []T, keep func(T) bool) (kept []T) {
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// NonZero leaves out the zero values, such as empty strings.
func NonZero[T comparable](items []T) []T {
	var zero T
	return Filter(items, func(item T) bool { return item != zero })
}

// First is the first item that fits, or else the zero value.
func First[T any](items []T, fits func(T) bool) (first T) {
	if at := slices.IndexFunc(items, fits); at >= 0 {
		return items[at]
	}
	return first
}

// Count counts the items that fit.
func Count[T any](items []T, fits func(T) bool) (count int) {
	for _, item := range items {
		if fits(item) {
			count++
		}
	}
	return count
}

// CountBy counts the items that have each key.
func CountBy[T any, K comparable](items []T, keyOf func(T) K) map[K]int {
	counts := map[K]int{}
	for _, item := range items {
		counts[keyOf(item)]++
	}
	return counts
}

// PlacesBy has the index of the last item with each key.
func PlacesBy[T any, K comparable](items []T, keyOf func(T) K) map[K]int {
	places := make(map[K]int, len(items))
	for place, item := range items {
		places[keyOf(item)] = place
	}
	return places
}

// Set is true of each item.
func Set[T comparable](items []T) map[T]bool {
	set := make(map[T]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}

// GroupBy gathers the items that share a key. The groups are in the order of their first items.
func GroupBy[T any, K comparable](items []T, keyOf func(T) K) (groups [][]T) {
	places := map[K]int{}
	for _, item := range items {
		key := keyOf(item)
		if at, known := places[key]; known {
			groups[at] = append(groups[at], item)
		} else {
			places[key], groups = len(groups), append(groups, []T{item})
		}
	}
	return groups
}

// DistinctBy has the first item with each key.
func DistinctBy[T any, K comparable](items []T, keyOf func(T) K) []T {
	seen := map[K]bool{}
	return Filter(items, func(item T) bool {
		key := keyOf(item)
		again := seen[key]
		seen[key] = true
		return !again
	})
}

// Distinct has each item once.
func Distinct[T comparable](items []T) []T { return DistinctBy(items, func(item T) T { return item }) }

// SortedDistinct has each item once, in rising order.
func SortedDistinct[T cmp.Ordered](items []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(items)))
}

// UpTo has the indexes of that many items.
func UpTo(count int) []int {
	indexes := slices.Grow([]int(nil), count)
	for index := range count {
		indexes = append(indexes, index)
	}
	return indexes
}
