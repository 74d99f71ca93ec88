package clock

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

var daysPattern = regexp.MustCompile(`(\d+(?:\.\d+)?)([dw])`)

// ParseDuration parses text as time.ParseDuration does, but case-insensitively and with the units d (24 hours) and w (7 days).
func ParseDuration(text string) (time.Duration, error) {
	return time.ParseDuration(daysPattern.ReplaceAllStringFunc(strings.ToLower(text), func(match string) string {
		count, _ := strconv.ParseFloat(match[:len(match)-1], 64) // an overflow yields +Inf, which time.ParseDuration rejects
		return fmt.Sprintf("%fh", count*map[byte]float64{'d': 24, 'w': 7 * 24}[match[len(match)-1]])
	}))
}

// FormatDuration returns duration in the largest unit that divides it, in the syntax of ParseDuration.
func FormatDuration(duration time.Duration) string {
	switch {
	case duration%day == 0:
		return fmt.Sprintf("%dd", duration/day)
	case duration%time.Hour == 0:
		return fmt.Sprintf("%dh", duration/time.Hour)
	}
	return duration.String()
}
