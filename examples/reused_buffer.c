// Sends four messages and reuses their buffers too early. docs/tutorial-software.md finds the bug.
// Without an argument it is the server, and with the server's address the client.

#include <rdma/rdma_verbs.h>
#include <stdio.h>
#include <stdlib.h>

enum { kMessages = 4, kSize = 256 };
static char buffers[kMessages][kSize];

static void require(int holds, const char* what) {
  if (holds) return;
  perror(what);
  exit(2);
}

static struct rdma_cm_id* open_endpoint(const char* server) {
  struct rdma_addrinfo hints = {.ai_flags = server ? 0 : RAI_PASSIVE, .ai_port_space = RDMA_PS_TCP};
  struct rdma_addrinfo* address;
  require(rdma_getaddrinfo(server, "7471", &hints, &address) == 0, "rdma_getaddrinfo");
  struct ibv_qp_init_attr attr = {.cap = {kMessages, kMessages, 1, 1}, .sq_sig_all = 1};
  struct rdma_cm_id* id;
  require(rdma_create_ep(&id, address, NULL, &attr) == 0, "rdma_create_ep");
  rdma_freeaddrinfo(address);
  return id;
}

static struct rdma_cm_id* await_client(struct rdma_cm_id* listener) {
  struct rdma_cm_id* id;
  require(rdma_listen(listener, 1) == 0, "rdma_listen");
  require(rdma_get_request(listener, &id) == 0, "rdma_get_request");
  return id;
}

static void require_success(const struct ibv_wc* wc) {
  if (wc->status == IBV_WC_SUCCESS) return;
  fprintf(stderr, "failed: %s\n", ibv_wc_status_str(wc->status));
  exit(1);
}

static void receive_all(struct rdma_cm_id* id, struct ibv_mr* region) {
  for (int i = 0; i < kMessages; ++i)
    require(rdma_post_recv(id, NULL, buffers[i], kSize, region) == 0, "rdma_post_recv");
  require(rdma_accept(id, NULL) == 0, "rdma_accept");
  for (int i = 0; i < kMessages; ++i) {
    struct ibv_wc wc;
    require(rdma_get_recv_comp(id, &wc) == 1, "rdma_get_recv_comp");
    require_success(&wc);
    printf("received %s\n", buffers[i]);
    fflush(stdout);
  }
}

static void send_all(struct rdma_cm_id* id, struct ibv_mr* region) {
  require(rdma_connect(id, NULL) == 0, "rdma_connect");
  for (int i = 0; i < kMessages; ++i) {
    char* buffer = buffers[i % 2];
    snprintf(buffer, kSize, "message %d", i);
    require(rdma_post_send(id, NULL, buffer, kSize, region, 0) == 0, "rdma_post_send");
  }
  for (int i = 0; i < kMessages; ++i) {
    struct ibv_wc wc;
    require(rdma_get_send_comp(id, &wc) == 1, "rdma_get_send_comp");
    require_success(&wc);
  }
}

int main(int argc, char** argv) {
  const char* server = argc > 1 ? argv[1] : NULL;
  struct rdma_cm_id* endpoint = open_endpoint(server);
  struct rdma_cm_id* id = server ? endpoint : await_client(endpoint);
  struct ibv_mr* region = rdma_reg_msgs(id, buffers, sizeof buffers);
  require(region != NULL, "rdma_reg_msgs");
  (server ? send_all : receive_all)(id, region);
  rdma_disconnect(id);
  rdma_dereg_mr(region);
  if (!server) rdma_destroy_ep(id);
  rdma_destroy_ep(endpoint);
  return 0;
}
