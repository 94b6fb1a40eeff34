# make check-http  the program against docs/openapi.yaml, and among clients that stall
# make check-kube  the service and the rules beside a real etcd, kube-apiserver and kube-scheduler,
#                  on 127.0.0.1; RQ_PODS=2000 compares more random pods
#
# The servers are taken from PATH. If they are not there, micromamba installs them in build/kube.

# The one that has the packages of utilities/setup.sh.
DEBIAN_PYTHON ?= /usr/bin/python3

WITH_SERVICE := $(BUILD)/resource-query-serve $(BUILD)/t/service $(BUILD)/service_fuzzer
$(WITH_SERVICE): $(call objects,$(wildcard src/live/*.cpp src/service/*.cpp))
$(WITH_SERVICE): LIBS += -lcurl -lssl -lcrypto
# The tests talk to the service, and stand in for the API server, through a library that it lacks.
$(BUILD)/t/service: LIBS += -lcpp-httplib

.PHONY: check-http check-kube kube-servers

# Sanitizers need far more memory than this allows the service.
check: $(if $(SANITIZE),,check-http)

check-http: $(PROGRAMS)
	RQ_BUILD=$(BUILD) PYTHONPATH=utilities/bench $(DEBIAN_PYTHON) t/service/http_api_test.py

check-kube: $(PROGRAMS) kube-servers
	RQ_BUILD=$(BUILD) PYTHONPATH=utilities/bench python3 t/service/kube_scheduler_test.py
	RQ_BUILD=$(BUILD) PYTHONPATH=utilities/bench python3 t/service/own_scheduler_test.py
	RQ_BUILD=$(BUILD) PYTHONPATH=utilities/bench python3 t/service/kube_rules_test.py
	RQ_BUILD=$(BUILD) PYTHONPATH=utilities/bench python3 t/service/read_once_test.py

kube-servers:
	@for server in etcd etcdctl kube-apiserver kube-scheduler; do \
	  PATH="$$PATH:build/kube/bin" command -v $$server >/dev/null && continue; \
	  command -v micromamba >/dev/null || \
	    { echo "Neither $$server nor micromamba is on PATH." >&2; exit 1; }; \
	  micromamba create -y -q -p "$(CURDIR)/build/kube" -c conda-forge kubernetes-server etcd || exit; \
	done
