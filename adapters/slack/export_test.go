package slack

import "time"

// SetPingTimeout sets the idle time after which a socket is considered disconnected.
func (a *Adapter) SetPingTimeout(d time.Duration) { a.pingTimeout = d }

// DivideAckTimeout divides ackTimeout by divisor and returns its previous value.
func (a *Adapter) DivideAckTimeout(divisor time.Duration) (previousTimeout time.Duration) {
	previousTimeout, a.ackTimeout = a.ackTimeout, a.ackTimeout/divisor
	return previousTimeout
}
