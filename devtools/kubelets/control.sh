#!/usr/bin/env bash
# The control plane. It holds the bridge that the nodes plug into, which has no route to anywhere else.
set -euo pipefail
# shellcheck source=devtools/kubelets/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

wire() {
  ip link set lo up
  ip link add switch address 02:77:00:00:00:01 up type bridge
  ip address add "$api_address/24" dev switch
  add_pod_routes
}

run() {
  local log=$state/control/log grace=16s
  ! is_virtual node3 || grace=60s
  cd "$state/credentials"
  etcd --data-dir="$state/control/lib/etcd" --unsafe-no-fsync &>"$log/etcd.log" &
  kube-apiserver --etcd-servers=http://127.0.0.1:2379 --bind-address="$api_address" --advertise-address="$api_address" \
    --service-cluster-ip-range=10.79.0.0/24 --allow-privileged --token-auth-file=tokens.csv \
    --authorization-mode=Node,RBAC --enable-admission-plugins=NodeRestriction,OwnerReferencesPermissionEnforcement \
    --tls-cert-file=server.crt --tls-private-key-file=server.key \
    --kubelet-client-certificate=server.crt --kubelet-client-key=server.key --kubelet-preferred-address-types=InternalIP \
    --service-account-issuer=https://kubernetes.default.svc \
    --service-account-key-file=server.crt --service-account-signing-key-file=server.key &>"$log/apiserver.log" &
  await kubectl --kubeconfig=admin --cache-dir="$state/cache" get --raw /readyz
  kube-controller-manager --kubeconfig=system:kube-controller-manager --leader-elect=false --secure-port=0 \
    --root-ca-file=server.crt --use-service-account-credentials --service-account-private-key-file=server.key \
    --flex-volume-plugin-dir="$state/control/lib/flex" \
    --node-monitor-period=2s --node-monitor-grace-period="$grace" &>"$log/controller-manager.log" &
  kube-scheduler --kubeconfig=system:kube-scheduler --leader-elect=false --secure-port=0 &>"$log/scheduler.log" &
  wait
}

case $1 in wire) wire ;; run) run ;; esac
