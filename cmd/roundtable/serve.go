package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/sync/errgroup"

	"roundtable/adapters/api"
	"roundtable/adapters/web"
	"roundtable/bot"
	"roundtable/rt"
)

type serveCommand struct{ configFlag }

// service contains the state of the serve command.
type service struct {
	bot.Config
	mux           *http.ServeMux
	operatorToken string
	// listeners and routes receive platform events; readinessChecks back /readyz.
	listeners       []func(context.Context, *bot.Bot) error
	routes          []func(*bot.Bot)
	readinessChecks map[string]func(context.Context) error
}

func (c serveCommand) Run(ctx context.Context) error {
	cfg, err := c.loadConfig()
	if err != nil {
		return err
	}
	platforms, platformNames := []chatPlatform{}, []rt.Platform{rt.Local}
	for _, p := range listChatPlatforms(cfg) {
		if p.configErr != nil {
			return newUsageError(p.configErr)
		} else if p.enabled {
			platforms, platformNames = append(platforms, p), append(platformNames, p.name)
		}
	}
	// Store the token in cfg first, so that it is redacted like other secrets.
	generated := cfg.APIToken == ""
	cfg.APIToken = cmp.Or(cfg.APIToken, rand.Text())
	s := &service{mux: http.NewServeMux(), operatorToken: cfg.APIToken, readinessChecks: map[string]func(context.Context) error{}}
	if s.Config, err = buildBotConfig(ctx, withDefaultParticipants(ctx, cfg), newLogger(cfg, slog.LevelInfo)); err != nil {
		return err
	}
	if s.DB, err = openDatabase(ctx, cfg); err != nil {
		return err
	}
	defer s.DB.Close()
	if err := s.DB.LockDatabaseFile(ctx, platformNames); err != nil {
		return newUsageError(err)
	}
	listener, err := net.Listen("tcp", cfg.ListenAddress)
	if err != nil {
		return newUsageError(fmt.Errorf("%w: set listen in the config to a free address", err))
	}
	defer listener.Close()
	s.readinessChecks["database"] = s.DB.Ping
	s.Platforms[rt.Local], s.Settings.PublicURL = bot.PlatformBinding{}, cmp.Or(cfg.PublicURL, formatLocalURL(listener))

	connectErrs := make([]error, len(platforms))
	for i, p := range platforms {
		_, connectErrs[i] = p.connect(s, ctx, cfg)
	}
	if err := errors.Join(connectErrs...); err != nil {
		return newUsageError(errors.New(s.Redact(err.Error())))
	}
	printPageURL(listener, s.operatorToken, generated)
	if generated {
		fmt.Printf("Operator token: %s\nIt lasts until the bot stops. For one that stays, set ROUNDTABLE_API_TOKEN.\n", s.operatorToken)
	}
	if err := s.serve(ctx, listener); err != nil {
		return errors.New(s.Redact(err.Error()))
	}
	return nil
}

func (s *service) serve(ctx context.Context, listener net.Listener) error {
	group, ctx := errgroup.WithContext(ctx)
	page, err := s.buildWebConfig(ctx)
	if err != nil {
		return err
	}
	b := bot.New(s.Config)
	s.mux.Handle("/", web.New(ctx, b, page))
	api.Register(s.mux, api.Config{Bot: bot.NewGuestPoller(ctx, b), OperatorToken: s.operatorToken, PublicURL: s.Settings.PublicURL, ServerCtx: ctx, Log: s.Log})
	for _, route := range s.routes {
		route(b)
	}
	s.mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	s.mux.HandleFunc("GET /readyz", s.handleReadyz)
	s.mux.Handle("GET /metrics", promhttp.HandlerFor(b.Metrics, promhttp.HandlerOpts{}))
	// ReadTimeout covers only the request body, so it does not affect long polls. A WriteTimeout would abort them.
	server := &http.Server{
		Handler: s.mux, MaxHeaderBytes: 64 << 10,
		ReadHeaderTimeout: 5 * time.Second, ReadTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute,
	}

	group.Go(func() error { return b.Run(ctx) })
	for _, listen := range s.listeners {
		group.Go(func() error { return listen(ctx, b) })
	}
	group.Go(func() error {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	group.Go(func() error {
		<-ctx.Done()
		drainCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
		defer cancel()
		_ = server.Shutdown(drainCtx) // Close aborts the remaining requests
		return server.Close()
	})
	s.Log.Info("serving", "address", listener.Addr().String(), "participants", s.Settings.DefaultParticipants)
	return group.Wait()
}

func (s *service) handleReadyz(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), 2*time.Second)
	defer cancel()
	var problems []error
	for name, check := range s.readinessChecks {
		if err := check(ctx); err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", name, err))
		}
	}
	if err := errors.Join(problems...); err != nil {
		http.Error(w, s.Redact(err.Error()), http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ready")
}

// formatLocalURL returns the URL of listener as reached from this machine.
func formatLocalURL(listener net.Listener) string {
	address := *listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	return "http://" + address.String()
}
