package io.keelson.devtools.cluster;

import io.keelson.devtools.system.Command;
import io.keelson.devtools.system.Ports;
import java.nio.file.Path;

/// The command lines of etcd and the API server. Each runs in its own directory, so no path of the user's is in them.
record ControlPlane(Home home) {
    static final String ETCD_PEER = "etcd-peer";
    private static final String CERTIFICATE = "../credentials/" + Credentials.CERTIFICATE;
    private static final String KEY = "../credentials/" + Credentials.KEY;

    Command etcd() {
        Command etcd = Command.of(
                Command.locate("etcd"),
                "--data-dir=data",
                "--logger=zap",
                "--listen-client-urls=" + url(Home.ETCD),
                "--advertise-client-urls=" + url(Home.ETCD),
                "--listen-peer-urls=" + url(ETCD_PEER),
                "--initial-advertise-peer-urls=" + url(ETCD_PEER),
                "--initial-cluster=default=" + url(ETCD_PEER));
        for (String side : new String[] {"--", "--peer-"}) {
            etcd = etcd.with(
                    side + "client-cert-auth",
                    side + "trusted-ca-file=" + CERTIFICATE,
                    side + "cert-file=" + CERTIFICATE,
                    side + "key-file=" + KEY);
        }
        return etcd;
    }

    Command etcdctl(Object... arguments) {
        Path certificate = home.credentials().resolve(Credentials.CERTIFICATE);
        return Command.of(Command.locate("etcdctl"))
                .with(arguments)
                .with("--endpoints", url(Home.ETCD), "--cacert", certificate, "--cert", certificate)
                .with("--key", home.credentials().resolve(Credentials.KEY));
    }

    Command apiServer() {
        return Command.of(
                Command.locate("kube-apiserver"),
                "--etcd-servers=" + url(Home.ETCD),
                "--etcd-cafile=" + CERTIFICATE,
                "--etcd-certfile=" + CERTIFICATE,
                "--etcd-keyfile=" + KEY,
                "--bind-address=" + Ports.LOOPBACK,
                "--advertise-address=" + Ports.LOOPBACK,
                "--secure-port=" + home.port(Home.API_SERVER),
                "--tls-cert-file=" + CERTIFICATE,
                "--tls-private-key-file=" + KEY,
                "--anonymous-auth=false",
                "--token-auth-file=../credentials/" + Credentials.TOKENS,
                "--authorization-mode=RBAC",
                // So that it takes the chart. No kubelet is here to run a pod.
                "--allow-privileged",
                "--service-account-issuer=https://kubernetes.default.svc",
                "--service-account-key-file=" + CERTIFICATE,
                "--service-account-signing-key-file=" + KEY,
                "--service-cluster-ip-range=10.0.0.0/24",
                // No controller manager runs here to take off the finalizers that this plugin puts on.
                "--disable-admission-plugins=StorageObjectInUseProtection",
                "--endpoint-reconciler-type=none",
                "--shutdown-watch-termination-grace-period=1s",
                "--profiling=false");
    }

    String url(String port) {
        return "https://" + Ports.LOOPBACK + ":" + home.port(port);
    }
}
