package discord

import (
	"errors"
	"net"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestReadTimesOutAfterTwoMissedHeartbeats(t *testing.T) {
	const heartbeat, ackCount = 41250 * time.Millisecond, 10
	synctest.Test(t, func(t *testing.T) {
		localConn, remoteConn := net.Pipe()
		go func() {
			for range ackCount {
				time.Sleep(heartbeat)
				_, _ = remoteConn.Write([]byte{0})
			}
		}()
		started := time.Now()
		var err error
		for err == nil {
			_, err = readTimeoutConn{localConn}.Read(make([]byte, 1))
		}
		if idleTime := time.Since(started) - ackCount*heartbeat; !errors.Is(err, os.ErrDeadlineExceeded) || idleTime/heartbeat != 2 {
			t.Errorf("after %v idle: %v", idleTime, err)
		}
	})
}

func TestResponseTimeoutIsWithinDiscordsDeadline(t *testing.T) {
	const deadline, latencyMargin = 3 * time.Second, time.Second
	assert.LessOrEqual(t, responseTimeout, deadline-latencyMargin)
}
