package web

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"roundtable/rt"
)

const (
	contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
	maxBodyBytes = rt.MaxFileBytes
	sessionTTL   = 30 * 24 * time.Hour
)

// requireLocalOrigin restricts next to browsers on this machine, even on a shared listener. It checks the Host header, because
// in a container the peer address is the gateway's.
func requireLocalOrigin(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", contentSecurityPolicy)
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("Referrer-Policy", "same-origin")
		h.Set("Cache-Control", "no-store")
		origin, isReadOnly := r.Header.Get("Origin"), r.Method == http.MethodGet || r.Method == http.MethodHead
		switch {
		case !isLoopback(r.Host) || isProxied(r.Header):
			http.Error(w, "The page is served only at localhost, and never through a proxy.", http.StatusForbidden)
		case origin != "http://"+r.Host && (origin != "" || !isReadOnly):
			http.Error(w, "That request did not come from the page.", http.StatusForbidden)
		default:
			r.Body = http.MaxBytesReader(w, r.Body, maxBodyBytes)
			next.ServeHTTP(w, r)
		}
	})
}

func isLoopback(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	ip, _ := netip.ParseAddr(name)
	return ip.IsLoopback() || strings.EqualFold(name, "localhost")
}

func isProxied(h http.Header) bool {
	for name := range h {
		if name == "Forwarded" || name == "Via" || name == "X-Real-Ip" || strings.HasPrefix(name, "X-Forwarded-") {
			return true
		}
	}
	return false
}

// newSessionCookie derives the session cookie from token. Browsers send cookies to every port of a host, so the value is an HMAC
// of token and the name includes the port.
func newSessionCookie(r *http.Request, token string) *http.Cookie {
	mac := hmac.New(sha256.New, []byte(token))
	mac.Write([]byte("page session"))
	return &http.Cookie{
		Name: "roundtable" + (&url.URL{Host: r.Host}).Port(), Value: hex.EncodeToString(mac.Sum(nil)),
		Path: "/", MaxAge: int(sessionTTL.Seconds()), HttpOnly: true, SameSite: http.SameSiteLaxMode,
	}
}

func isSameCookie(a, b *http.Cookie) bool { return hmac.Equal([]byte(a.Value), []byte(b.Value)) }

type signInView struct {
	RedirectPath string
	InvalidToken bool
}

func (p *page) requireSession(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		expected := newSessionCookie(r, p.OperatorToken)
		switch actual, err := r.Cookie(expected.Name); {
		case r.URL.Query().Has("token"):
			p.signIn(w, r, r.URL.Query().Get("token"), r.URL.Path)
		case err != nil || !isSameCookie(actual, expected):
			p.writeTemplate(w, http.StatusUnauthorized, "sign-in", signInView{RedirectPath: r.URL.Path})
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// signIn exchanges token for a session cookie and redirects to a URL without the token.
func (p *page) signIn(w http.ResponseWriter, r *http.Request, token, redirectPath string) {
	if !branchPathPattern.MatchString(redirectPath) {
		redirectPath = "/"
	}
	cookie := newSessionCookie(r, p.OperatorToken)
	if !isSameCookie(newSessionCookie(r, strings.TrimSpace(token)), cookie) {
		p.writeTemplate(w, http.StatusUnauthorized, "sign-in", signInView{RedirectPath: redirectPath, InvalidToken: true})
		return
	}
	http.SetCookie(w, cookie)
	http.Redirect(w, r, redirectPath, http.StatusSeeOther)
}
