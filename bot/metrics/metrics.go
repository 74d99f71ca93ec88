// Package metrics defines the bot's Prometheus metrics. No label contains text written by users or models.
package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Set contains one bot's metrics.
type Set struct {
	*prometheus.Registry
	Attempts, Tokens, RateLimited     *prometheus.CounterVec
	QueueWait, TurnDuration, RelayLag *prometheus.HistogramVec
}

// New registers the bot's metrics and the Go and process collectors in a new registry.
func New() *Set {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	newCounter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return promauto.With(registry).NewCounterVec(prometheus.CounterOpts{Namespace: "roundtable", Name: name, Help: help}, labels)
	}
	newHistogram := func(name, help, label string) *prometheus.HistogramVec {
		// Buckets range from 1 ms to 17 minutes.
		opts := prometheus.HistogramOpts{Namespace: "roundtable", Name: name, Help: help, Buckets: prometheus.ExponentialBuckets(0.001, 4, 11)}
		return promauto.With(registry).NewHistogramVec(opts, []string{label})
	}
	return &Set{
		Registry:     registry,
		Attempts:     newCounter("turns_total", "Attempts at turns, by how they ended: answered, failed or stopped.", "engine", "outcome"),
		Tokens:       newCounter("tokens_total", "Tokens used, estimates included.", "engine", "direction"),
		RateLimited:  newCounter("rate_limited_total", "Times that a platform or an engine asked for a wait.", "source"),
		QueueWait:    newHistogram("queue_wait_seconds", "From when a turn could begin until it did.", "engine"),
		TurnDuration: newHistogram("turn_seconds", "How long attempts took.", "engine"),
		RelayLag:     newHistogram("relay_lag_seconds", "From when a card was enqueued until all of it was posted.", "platform"),
	}
}
