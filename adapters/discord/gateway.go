package discord

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bwmarrin/discordgo"
	"github.com/gorilla/websocket"

	"roundtable/adapters/internal/platform"
	"roundtable/internal/clock"
)

const (
	// minIdentifyInterval exceeds the 5 s that Discord requires between identify calls.
	minIdentifyInterval = 6 * time.Second
	// Discord resets a token after 1,000 identify calls in a day. This rate allows 452 connections, because the library can identify
	// twice per socket.
	identifyRefillInterval = 200 * time.Second
	identifyBurst          = 20

	handshakeTimeout    = 15 * time.Second
	minHandshakeTimeout = 2 * time.Second // not scaled by RateLimitMultiplier
	// readTimeout exceeds two typical heartbeat intervals. The library waits for five.
	readTimeout = 90 * time.Second
)

// fatalCloseCodes maps each non-retryable close code to its remediation.
var fatalCloseCodes = map[int]string{
	4004: "reset the token in the developer portal, and set DISCORD_BOT_TOKEN to it",
	4010: "the application behind DISCORD_BOT_TOKEN needs sharding, which this bot does not do",
	4011: "the application behind DISCORD_BOT_TOKEN needs sharding, which this bot does not do",
	4012: "this gateway version is not served; check [discord] api_url, then upgrade the bot",
	4013: "the Guilds intent was not understood; check [discord] api_url, then upgrade the bot",
	4014: "the application behind DISCORD_BOT_TOKEN may not use the Guilds intent; check it in the developer portal",
}

// listener holds the state of one Listen call.
type listener struct {
	*Adapter
	bot     Bot
	workers sync.WaitGroup
}

// Listen dispatches interactions to bot and reconnects as needed. It returns nil when ctx is canceled, or an error if Discord
// permanently rejects the bot. It can be called again after it returns.
func (a *Adapter) Listen(ctx context.Context, bot Bot) error {
	if a.hasInteractionsEndpoint {
		return errInteractionsEndpoint
	}
	l := &listener{Adapter: a, bot: bot}
	defer l.workers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	for {
		if clock.Sleep(ctx, time.Until(a.nextIdentifyAt)) != nil {
			return nil
		}
		var dialed atomic.Bool
		started := time.Now()
		err := l.runSession(ctx, &dialed)
		a.setConnected(false)
		reconnectDelay := max(platform.ScaleInterval(minIdentifyInterval, a.cfg.RateLimitMultiplier)-time.Since(started), 0)
		if dialed.Load() { // a failed dial does not count against the identify limit
			reconnectDelay = max(reconnectDelay, a.identifyLimiter.Reserve().Delay())
		}
		a.nextIdentifyAt = time.Now().Add(reconnectDelay)
		if ctx.Err() != nil {
			return nil
		}
		// The library reports close codes only during the handshake. A fatal code recurs there on reconnect.
		if closeErr, ok := errors.AsType[*websocket.CloseError](err); ok && fatalCloseCodes[closeErr.Code] != "" {
			return fmt.Errorf("the Discord gateway refused the bot (%w): %s", err, fatalCloseCodes[closeErr.Code])
		}
		a.cfg.Log.Warn("gateway is down; will reconnect", "error", err, "in", reconnectDelay)
	}
}

// runSession runs one gateway session until it fails. The session is never reused or closed through the library, because Open
// can block indefinitely while holding its lock.
func (l *listener) runSession(ctx context.Context, dialed *atomic.Bool) error {
	sessionCtx, cancelSession := context.WithCancelCause(ctx)
	defer cancelSession(nil)

	s := l.newSession()
	s.Identify.Intents = discordgo.IntentsGuilds
	s.ShouldReconnectOnError, s.StateEnabled, s.Compress, s.SyncEvents = false, false, false, true
	s.Dialer = &websocket.Dialer{Proxy: http.ProxyFromEnvironment, NetDial: func(network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(sessionCtx, network, address)
		if err != nil {
			return nil, err
		}
		dialed.Store(true)
		context.AfterFunc(sessionCtx, func() { _ = conn.Close() })
		return readTimeoutConn{conn}, nil
	}}
	events := make(chan *discordgo.Event)
	s.AddHandler(func(_ *discordgo.Session, e *discordgo.Event) {
		select {
		case events <- e:
		case <-sessionCtx.Done():
		}
	})
	s.AddHandler(func(*discordgo.Session, *discordgo.Disconnect) { cancelSession(errors.New("the connection ended")) })

	openResult := make(chan error, 1)
	go func() { openResult <- s.Open() }()
	timeout := time.After(max(platform.ScaleInterval(handshakeTimeout, l.cfg.RateLimitMultiplier), minHandshakeTimeout))
	for ready := false; ; {
		select {
		case e := <-events:
			if e.Type == "READY" {
				ready, timeout = true, nil
			}
			if err := l.dispatchEvent(ctx, e); err != nil {
				l.cfg.Log.Warn("reading a gateway event", "type", e.Type, "error", err)
			}
		case err := <-openResult:
			if err != nil {
				return err
			}
			if !ready { // on an open socket, the library would identify again after each rejection
				return errors.New("the handshake ended without READY")
			}
		case <-timeout:
			return errors.New("the handshake timed out")
		case <-sessionCtx.Done():
			return context.Cause(sessionCtx)
		}
	}
}

// readTimeoutConn fails a Read that blocks for readTimeout.
type readTimeoutConn struct{ net.Conn }

func (c readTimeoutConn) Read(p []byte) (int, error) {
	if err := c.SetReadDeadline(time.Now().Add(readTimeout)); err != nil {
		return 0, err
	}
	return c.Conn.Read(p)
}

func (a *Adapter) setConnected(connected bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.connected = connected
}
