// Package sliceutil has the generic slice functions that the standard library lacks.
package sliceutil

import "slices"

// Find returns a pointer to the first element of list that satisfies match, or nil.
func Find[T any](list []T, match func(T) bool) *T {
	if i := slices.IndexFunc(list, match); i >= 0 {
		return &list[i]
	}
	return nil
}

// Filter returns the elements of list that satisfy predicate, in a new slice.
func Filter[T any](list []T, predicate func(T) bool) []T {
	var matches []T
	for _, v := range list {
		if predicate(v) {
			matches = append(matches, v)
		}
	}
	return matches
}

// Map returns the result of transform for each element of list.
func Map[T, U any](list []T, transform func(T) U) []U {
	results := make([]U, len(list))
	for i, v := range list {
		results[i] = transform(v)
	}
	return results
}
