package discordfake

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/gorilla/websocket"
)

// Op is a gateway opcode.
type Op int

// The opcodes that FailHandshakes can send.
const (
	Heartbeat      Op = 1
	Reconnect      Op = 7
	InvalidSession Op = 9
	HeartbeatAck   Op = 11
)

const (
	opDispatch Op = 0
	opIdentify Op = 2
	opResume   Op = 6
	opHello    Op = 10

	closeUnknownOp            = 4001
	closeBadFrame             = 4002
	closeBadToken             = 4004
	closeAlreadyAuthenticated = 4005
	closeRateLimited          = 4008
	closeIntentsDenied        = 4014

	intentGuilds      = 1
	privilegedIntents = 1<<1 | 1<<8 | 1<<15

	maxFrameBytes = 4096
	maxIdentifies = 1000
)

type socket struct {
	conn         *websocket.Conn
	sequence     int
	intents      int
	frameLimiter bucket

	identified, silent, closed bool
}

func (s *socket) isActive() bool { return s.identified && !s.silent && !s.closed }

func (s *socket) writeFrame(frame object) {
	if s.silent || s.closed {
		return
	}
	_ = s.conn.SetWriteDeadline(time.Now().Add(waitTimeout))
	if s.conn.WriteJSON(frame) != nil {
		s.closeConnection()
	}
}

func (s *socket) dispatchEvent(event string, data object) {
	if event == "READY" || event == "INTERACTION_CREATE" || s.intents&intentGuilds != 0 {
		s.sequence++
		s.writeFrame(object{"op": opDispatch, "s": s.sequence, "t": event, "d": data})
	}
}

// sendClose sends a close frame with code. The bot must close the connection.
func (s *socket) sendClose(code int) {
	_ = s.conn.WriteControl(websocket.CloseMessage, websocket.FormatCloseMessage(code, ""), time.Now().Add(waitTimeout))
	s.closed = true
}

func (s *socket) closeConnection() {
	_ = s.conn.Close()
	s.closed = true
}

// broadcastEvent sends event to every active session and returns the session count.
func (f *Fake) broadcastEvent(event string, data object) (sent int) {
	for _, s := range f.sockets {
		if s.isActive() {
			s.dispatchEvent(event, data)
			sent++
		}
	}
	return sent
}

func (f *Fake) serveGateway(w http.ResponseWriter, r *http.Request) {
	conn, err := new(websocket.Upgrader).Upgrade(w, r, nil)
	if err != nil {
		return
	}
	s := &socket{conn: conn}
	f.withLock(func() {
		if q := r.URL.Query(); q.Get("v") != "9" || q.Get("encoding") != "json" {
			f.reportViolation("gateway: unsupported query %q", r.URL.RawQuery)
		}
		f.sockets = append(f.sockets, s)
		s.writeFrame(object{"op": opHello, "d": object{"heartbeat_interval": f.options.HeartbeatInterval.Milliseconds()}})
		if f.closed {
			s.closeConnection()
		}
	})
	defer f.withLock(func() {
		s.closeConnection()
		f.sockets = slices.DeleteFunc(f.sockets, func(other *socket) bool { return other == s })
	})
	for {
		_, frame, err := conn.ReadMessage()
		if err != nil {
			return
		}
		f.withLock(func() { f.handleFrame(s, frame) })
	}
}

func (f *Fake) handleFrame(s *socket, raw []byte) {
	var frame struct {
		Op   Op              `json:"op"`
		Data json.RawMessage `json:"d"`
	}
	rejectFrame := func(code int, reason string) {
		f.reportViolation("gateway: %s", reason)
		s.sendClose(code)
	}
	switch {
	case s.silent || s.closed:
	case len(raw) > maxFrameBytes || json.Unmarshal(raw, &frame) != nil:
		rejectFrame(closeBadFrame, "a frame that is too long or not JSON")
	case frame.Op == Heartbeat:
		s.writeFrame(object{"op": HeartbeatAck})
	case s.frameLimiter.tryAcquire(120, time.Minute) > 0:
		rejectFrame(closeRateLimited, "over 120 frames in a minute")
	case frame.Op == opResume: // Discord may reject any Resume, and the fake stores no sessions
		s.writeFrame(object{"op": InvalidSession, "d": false})
	case frame.Op != opIdentify:
		rejectFrame(closeUnknownOp, "an unexpected opcode")
	case s.identified:
		rejectFrame(closeAlreadyAuthenticated, "a second sign-in on one session")
	default:
		f.handleIdentify(s, frame.Data)
	}
}

func (f *Fake) handleIdentify(s *socket, raw json.RawMessage) {
	var data struct {
		Token   string `json:"token"`
		Intents int    `json:"intents"`
	}
	if f.counts.identifies++; f.counts.identifies == maxIdentifies {
		f.reportViolation("gateway: %d sign-ins, so Discord would reset the token", maxIdentifies)
	}
	switch {
	case json.Unmarshal(raw, &data) != nil || strings.TrimPrefix(data.Token, "Bot ") != Token:
		s.sendClose(closeBadToken)
	case f.faults.fatalCloseCode != 0:
		s.sendClose(f.faults.fatalCloseCode)
	case data.Intents&privilegedIntents != 0:
		f.reportViolation("gateway: privileged intents in %d", data.Intents)
		s.sendClose(closeIntentsDenied)
	case len(f.faults.handshakeOps) > 0:
		s.writeFrame(object{"op": f.faults.handshakeOps[0], "d": false})
		f.faults.handshakeOps = f.faults.handshakeOps[1:]
		s.silent = true
	case time.Since(f.lastIdentify) < f.scaleDuration(5*time.Second):
		s.writeFrame(object{"op": InvalidSession, "d": false})
		s.silent = true
	default:
		f.lastIdentify, s.identified, s.intents = time.Now(), true, data.Intents
		f.sendReady(s)
	}
}

func (f *Fake) sendReady(s *socket) {
	ids := []string{otherGuildID}
	if !f.faults.uninvited {
		ids = append(ids, GuildID)
	}
	var guilds []object
	for _, id := range ids {
		guilds = append(guilds, object{"id": id, "unavailable": true})
	}
	s.dispatchEvent("READY", object{
		"v": 9, "session_id": f.newID(), "resume_gateway_url": f.gatewayURL(),
		"user": f.users[botID], "application": object{"id": appID}, "guilds": guilds,
	})
	for _, id := range ids {
		s.dispatchEvent("GUILD_CREATE", f.encodeGuild(id))
	}
}

func (f *Fake) encodeGuild(id string) object {
	channels, threads := []object{}, []object{}
	for _, c := range f.channels {
		switch {
		case c.guild != id || c.archived:
		case c.parent == nil:
			channels = append(channels, c.toPayload())
		default:
			threads = append(threads, c.toPayload())
		}
	}
	return object{"id": id, "channels": channels, "threads": threads}
}

func (f *Fake) gatewayURL() string { return "ws" + strings.TrimPrefix(f.URL(), "http") + "/socket" }
