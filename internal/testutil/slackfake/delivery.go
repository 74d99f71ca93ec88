package slackfake

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gorilla/websocket"
)

const (
	ackTimeout  = 3 * time.Second
	maxAckBytes = 20_480
	maxSockets  = 10
	// connectTimeout limits the wait for the bot to connect.
	connectTimeout = 30 * time.Second
)

// Envelope types.
const (
	eventsAPI    = "events_api"
	slashCommand = "slash_commands"
	interactive  = "interactive"
)

var (
	errAckTimeout   = errors.New("no acknowledgement within 3 s")
	errNotConnected = errors.New("the bot is not connected")
)

// transport holds the request URL or the sockets that deliver envelopes to the bot.
type transport struct {
	url            string
	sockets        []*socket
	rng            *rand.Rand    // selects a socket
	changed        chan struct{} // closed when the bot becomes reachable
	tickets        map[string]bool
	pendingAcks    map[string]pendingAck // by envelope ID
	lastDeliveries []delivery
	acks           []Ack
}

type socket struct {
	conn     *websocket.Conn
	outgoing chan object
	closed   chan struct{}
	silent   bool
}

type pendingAck struct {
	socket *socket
	acked  chan json.RawMessage
}

type delivery struct {
	kind             string
	payload          object
	retryAttempt     int
	dropFirstAttempt bool // delivery starts with the first retry
}

// Ack holds the timing of one acknowledged delivery of a user action.
type Ack struct {
	// Kind is "slash_commands", "interactive" or "events_api".
	Kind               string
	SentAt, ReceivedAt time.Time
}

// Acks lists the acknowledgements so far, oldest first.
func (s *Slack) Acks() []Ack {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.transport.acks)
}

// SetRequestURL sets the request URL of an HTTP app, which must be running and pass URL verification.
func (s *Slack) SetRequestURL(requestURL string) {
	s.t.Helper()
	challenge := delivery{kind: eventsAPI, payload: object{"type": "url_verification", "challenge": "open-sesame"}}
	response, err := s.sendHTTP(s.ctx, requestURL, challenge)
	if err != nil || !strings.Contains(string(response), "open-sesame") {
		s.t.Fatalf("slackfake: verifying %s: got %q, %v", requestURL, response, err)
	}
	s.withLock(func() {
		s.transport.url = requestURL
		s.transport.notifyReachable()
	})
}

// WaitForBot returns once a socket is open, or a request URL is set.
func (s *Slack) WaitForBot() {
	s.t.Helper()
	if !s.waitForBot() {
		s.t.Fatalf("slackfake: %v", errNotConnected)
	}
}

func (s *Slack) waitForBot() bool {
	timeout := time.After(connectTimeout)
	for {
		s.mu.Lock()
		reachable, changed := s.transport.url != "" || len(s.transport.listActiveSockets()) > 0, s.transport.changed
		s.mu.Unlock()
		if reachable {
			return true
		}
		select {
		case <-changed:
		case <-timeout:
			return false
		case <-s.ctx.Done():
			return false
		}
	}
}

func (l *transport) notifyReachable() {
	close(l.changed)
	l.changed = make(chan struct{})
}

func (l *transport) listActiveSockets() []*socket {
	return slices.DeleteFunc(slices.Clone(l.sockets), func(s *socket) bool { return s.silent })
}

// deliverWithRetries sends d and returns the acknowledgement payload. Only events are retried.
func (s *Slack) deliverWithRetries(d delivery) (ack json.RawMessage, acknowledged bool) {
	s.t.Helper()
	var retryDelays []time.Duration
	if d.kind == eventsAPI {
		retryDelays = []time.Duration{0, time.Minute, 5 * time.Minute}
	}
	if d.dropFirstAttempt {
		d.retryAttempt, retryDelays = 1, retryDelays[1:]
	}
	for {
		sent := time.Now()
		ack, err := s.sendDelivery(d)
		if err == nil {
			receivedAt := time.Now()
			s.withLock(func() { s.transport.acks = append(s.transport.acks, Ack{d.kind, sent, receivedAt}) })
			return ack, true
		}
		if len(retryDelays) == 0 {
			if !s.options.AllowUnacknowledged {
				s.reportViolation("delivering %s: %v", d.kind, err)
			}
			return nil, false
		}
		time.Sleep(s.scaleDuration(retryDelays[0]))
		if s.options.AllowUnacknowledged && !s.waitForBot() { // RateLimitMultiplier shortens retry delays, but not a restart
			return nil, false
		}
		d.retryAttempt, retryDelays = d.retryAttempt+1, retryDelays[1:]
	}
}

// echoMessage sends the bot the event for its own post. A disconnected bot is allowed; an acknowledgement timeout is a
// violation.
func (s *Slack) echoMessage(c *channel, event object) {
	for _, d := range s.newMessageEvent(c, event) {
		s.goroutines.Go(func() {
			if _, err := s.sendDelivery(d); errors.Is(err, errAckTimeout) && !s.options.AllowUnacknowledged {
				s.reportViolation("delivering the bot's own message: %v", err)
			}
		})
	}
}

func (s *Slack) sendDelivery(d delivery) (json.RawMessage, error) {
	ctx, cancel := context.WithTimeoutCause(s.ctx, ackTimeout, errAckTimeout)
	defer cancel()
	s.mu.Lock()
	requestURL, sockets, id := s.transport.url, s.transport.listActiveSockets(), s.newID("envelope-")
	randomIndex := s.transport.rng.Int()
	s.mu.Unlock()
	switch {
	case requestURL != "":
		return s.sendHTTP(ctx, requestURL, d)
	case len(sockets) > 0:
		return s.sendSocket(ctx, sockets[randomIndex%len(sockets)], id, d)
	}
	return nil, errNotConnected
}

func (s *Slack) sendSocket(ctx context.Context, target *socket, id string, d delivery) (json.RawMessage, error) {
	envelope := object{"envelope_id": id, "type": d.kind, "payload": d.payload, "accepts_response_payload": d.kind != eventsAPI}
	if d.kind == eventsAPI {
		envelope["retry_attempt"] = d.retryAttempt
	}
	ackPayloads := make(chan json.RawMessage, 1)
	s.withLock(func() { s.transport.pendingAcks[id] = pendingAck{target, ackPayloads} })
	for out := target.outgoing; ; out = nil {
		select {
		case out <- envelope:
		case payload := <-ackPayloads:
			return payload, nil
		case <-target.closed:
			if len(ackPayloads) > 0 {
				return <-ackPayloads, nil
			}
			return nil, errNotConnected
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func (s *Slack) sendHTTP(ctx context.Context, requestURL string, d delivery) (json.RawMessage, error) {
	encoded, err := json.Marshal(d.payload)
	if err != nil {
		return nil, err
	}
	body, contentType := string(encoded), "application/json"
	if d.kind != eventsAPI {
		fields := url.Values{"payload": {body}}
		if d.kind == slashCommand {
			clear(fields)
			for name, value := range d.payload {
				fields.Set(name, fmt.Sprint(value))
			}
		}
		body, contentType = fields.Encode(), "application/x-www-form-urlencoded"
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, requestURL, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = SignRequest(body, time.Now())
	request.Header.Set("Content-Type", contentType)
	if d.retryAttempt > 0 {
		request.Header.Set("X-Slack-Retry-Num", strconv.Itoa(d.retryAttempt))
		request.Header.Set("X-Slack-Retry-Reason", "http_error")
	}
	response, err := s.server.Client().Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, errors.New(response.Status)
	}
	return io.ReadAll(response.Body)
}

// SignRequest returns Slack's signature headers for body at signedAt.
func SignRequest(body string, signedAt time.Time) http.Header {
	timestamp := strconv.FormatInt(signedAt.Unix(), 10)
	mac := hmac.New(sha256.New, []byte(SigningSecret))
	mac.Write([]byte("v0:" + timestamp + ":" + body))
	return http.Header{"X-Slack-Request-Timestamp": {timestamp}, "X-Slack-Signature": {fmt.Sprintf("v0=%x", mac.Sum(nil))}}
}

func (s *Slack) openConnection(apiRequest) (object, error) {
	if s.options.HTTP {
		return nil, newValidationError("not_allowed_token_type", "Socket Mode is off")
	}
	ticket := s.newID("ticket-")
	s.transport.tickets[ticket] = true
	return object{"url": "ws" + strings.TrimPrefix(s.server.URL, "http") + "/socket/" + ticket}, nil
}

func (s *Slack) serveSocket(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	ticket := r.PathValue("ticket")
	if !s.transport.tickets[ticket] || s.faults.tokenRevoked || len(s.transport.sockets) == maxSockets || s.ctx.Err() != nil {
		http.Error(w, "no such connection", http.StatusForbidden)
		return
	}
	delete(s.transport.tickets, ticket)
	upgrader := websocket.Upgrader{CheckOrigin: func(*http.Request) bool { return true }}
	conn, err := upgrader.Upgrade(w, r, nil)
	if err != nil {
		return
	}
	newSocket := &socket{conn: conn, outgoing: make(chan object, 1), closed: make(chan struct{})}
	s.transport.sockets = append(s.transport.sockets, newSocket)
	newSocket.outgoing <- object{"type": "hello", "num_connections": len(s.transport.sockets), "connection_info": object{"app_id": appID}}
	s.transport.notifyReachable()
	s.goroutines.Go(func() { s.writeFrames(newSocket) })
	s.goroutines.Go(func() { s.readAcks(newSocket) })
}

// writeFrames sends envelopes and pings to target. It ignores write errors, because readAcks detects a broken connection.
func (s *Slack) writeFrames(target *socket) {
	pings := time.NewTicker(100 * time.Millisecond)
	defer pings.Stop()
	for {
		select {
		case envelope := <-target.outgoing:
			_ = target.conn.WriteJSON(envelope)
		case <-pings.C:
			var silent bool
			if s.withLock(func() { silent = target.silent }); !silent {
				_ = target.conn.WriteMessage(websocket.PingMessage, nil)
			}
		case <-target.closed:
			return
		}
	}
}

func (s *Slack) readAcks(source *socket) {
	defer s.withLock(func() {
		s.transport.sockets = slices.DeleteFunc(s.transport.sockets, func(other *socket) bool { return other == source })
		close(source.closed)
		_ = source.conn.Close()
	})
	for {
		_, frame, err := source.conn.ReadMessage()
		if err != nil {
			return
		}
		var ack struct {
			ID      string `json:"envelope_id"`
			Payload json.RawMessage
		}
		if err := json.Unmarshal(frame, &ack); err != nil || len(frame) >= maxAckBytes {
			s.reportViolation("an acknowledgement of %d bytes is too large or not JSON", len(frame))
			continue
		}
		s.withLock(func() {
			envelope, sent := s.transport.pendingAcks[ack.ID]
			delete(s.transport.pendingAcks, ack.ID)
			switch {
			case !sent:
				s.reportViolation("envelope %q was never sent, or is acknowledged twice", ack.ID)
			case envelope.socket == source: // Slack does not guarantee to accept an acknowledgement on another connection
				envelope.acked <- ack.Payload
			}
		})
	}
}
