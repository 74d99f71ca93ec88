package document

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"runtime"
	"runtime/debug"
	"sync"
	"time"

	"github.com/klippa-app/go-pdfium"
	webassembly "github.com/klippa-app/go-pdfium/experimental/wazy"
	"github.com/samyfodil/wazy"
	"github.com/samyfodil/wazy/api"
)

const (
	maxPDFMemoryBytes = 256 << 20
	wasmPageBytes     = 64 << 10
)

// pdfEngine caches compiled PDFium from its first use until idleTimeout after its last. Each PDF gets a new instance.
type pdfEngine struct {
	cacheDirectory string
	idleTimeout    time.Duration

	mutex          sync.Mutex
	pool           pdfium.Pool
	cache          wazy.CompilationCache
	referenceCount int
	idleTimer      *time.Timer
}

// acquirePool loads the engine if necessary. The caller must call releasePool unless it fails.
func (e *pdfEngine) acquirePool() (pdfium.Pool, error) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.pool == nil {
		if err := e.loadPool(); err != nil {
			return nil, fmt.Errorf("loading the PDF engine: %w", err)
		}
	}
	e.referenceCount++
	return e.pool, nil
}

func (e *pdfEngine) loadPool() (err error) {
	// The runtime is wazy, a fork of wazero, because making wazero v1.12 interruptible slows PDFium down about four times.
	config := wazy.NewRuntimeConfig().
		WithCoreFeatures(api.CoreFeaturesV2 | api.CoreFeatureExceptionHandling).
		WithMemoryLimitPages(maxPDFMemoryBytes / wasmPageBytes)
	if e.cacheDirectory != "" {
		if e.cache, err = wazy.NewCompilationCacheWithDir(e.cacheDirectory); err != nil {
			slog.Warn("PDF engine cache is disabled", "directory", e.cacheDirectory, "error", err)
		} else {
			config = config.WithCompilationCache(e.cache)
		}
	}
	e.pool, err = webassembly.Init(webassembly.Config{
		Context:       api.WithCompilationWorkers(context.Background(), runtime.GOMAXPROCS(0)),
		MaxTotal:      maxConcurrentConversions,
		RuntimeConfig: config,
		FSConfig:      wazy.NewFSConfig(), // The default mounts the host's root directory.
		Stdout:        io.Discard,
		Stderr:        io.Discard,
	})
	return err
}

func (e *pdfEngine) releasePool() {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.referenceCount--
	if e.idleTimer != nil {
		e.idleTimer.Stop()
	}
	e.idleTimer = time.AfterFunc(e.idleTimeout, func() {
		e.unloadIfIdle()
		// Finalizers unmap the compiled code, and an idle process may not collect garbage for minutes.
		runtime.GC()
		debug.FreeOSMemory()
	})
}

func (e *pdfEngine) unloadIfIdle() {
	if !e.mutex.TryLock() {
		return // The engine is loading or in use, so releasePool will restart the timer.
	}
	defer e.mutex.Unlock()
	if e.pool == nil || e.referenceCount > 0 {
		return
	}
	e.idleTimer.Stop()
	_ = e.pool.Close()
	if e.cache != nil {
		_ = e.cache.Close(context.Background())
	}
	e.pool, e.cache = nil, nil
}
