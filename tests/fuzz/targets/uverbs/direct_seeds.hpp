#pragma once

#include "driver_shim/drivers/mlx5_commands.hpp"
#include "firmware_if/mlx5/umem.hpp"
#include "tests/fuzz/targets/uverbs/verbs_seeds.hpp"

// What only libmlx5's direct verbs ask for.
namespace hcasim::fuzz {

inline void dynamic_connections(Script& s) {
  Context context(s);
  const Attribute srq{UVERBS_ATTR_CREATE_QP_SRQ_HANDLE, context.create_srq(IB_UVERBS_SRQT_BASIC)};
  const Made target = context.create_qp(IB_UVERBS_QPT_DRIVER, {srq}, MLX5_QP_FLAG_TYPE_DCT);
  context.modify(target, IBV_QPS_INIT, kPortAndPkey | IBV_QP_ACCESS_FLAGS);
  context.modify(target, IBV_QPS_RTR, IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_MIN_RNR_TIMER);
  s.command(IB_USER_VERBS_CMD_QUERY_QP, joined(ib_uverbs_query_qp{0, target.handle}));
  const Made initiator = context.create_qp(IB_UVERBS_QPT_DRIVER, {},
                                           MLX5_QP_FLAG_TYPE_DCI | MLX5_QP_FLAG_UAR_PAGE_INDEX);
  context.modify(initiator, IBV_QPS_INIT, kPortAndPkey);
  context.modify(initiator, IBV_QPS_RTR, IBV_QP_PATH_MTU);
  context.modify(initiator, IBV_QPS_RTS, kToSend);
  s.destroy(UVERBS_OBJECT_QP, UVERBS_METHOD_QP_DESTROY, target.handle);
  s.ioctl(MLX5_IB_OBJECT_UAR, MLX5_IB_METHOD_UAR_OBJ_DESTROY,
          {{MLX5_IB_ATTR_UAR_OBJ_DESTROY_HANDLE, context.uar.handle}});
}

/// A context with a UMEM, in which the rings of all its DEVX objects lie.
class DevxContext : public Context {
 public:
  explicit DevxContext(Script& script) : Context(script), s_(script) {
    last_ring = s_.pages(2);
    last_record = last_ring + kPageSize;
    umem = {s_.ioctl(MLX5_IB_OBJECT_DEVX_UMEM, MLX5_IB_METHOD_DEVX_UMEM_REG,
                     {{MLX5_IB_ATTR_DEVX_UMEM_REG_HANDLE},
                      in(MLX5_IB_ATTR_DEVX_UMEM_REG_ADDR, last_ring),
                      in(MLX5_IB_ATTR_DEVX_UMEM_REG_LEN, 8192L),
                      in(MLX5_IB_ATTR_DEVX_UMEM_REG_ACCESS, 1),
                      out(MLX5_IB_ATTR_DEVX_UMEM_REG_OUT_ID, 4)}),
            s_.answer<uint32_t>(MLX5_IB_ATTR_DEVX_UMEM_REG_OUT_ID)};
  }

  Made pass(uint16_t method, const mlx5::Message& command, uint32_t handle = 0) {
    constexpr uint16_t kOutput = MLX5_IB_ATTR_DEVX_OBJ_CREATE_CMD_OUT;
    return {s_.ioctl(MLX5_IB_OBJECT_DEVX_OBJ, method,
                     {{MLX5_IB_ATTR_DEVX_OBJ_CREATE_HANDLE, handle},
                      {.id = MLX5_IB_ATTR_DEVX_OBJ_CREATE_CMD_IN, .bytes = command},
                      out(kOutput, mlx5::kContextCommandSize)}),
            mlx5::header::kNumber.get<uint32_t>(s_.answer<std::array<uint8_t, 16>>(kOutput))};
  }

  template <class Fields>
  Made create(mlx5::Command opcode, Layout<Fields> layout, size_t at, const Fields& fields) {
    mlx5::Message command = mlx5::command(opcode, layout, at, fields, nullptr);
    if (const mlx5::UmemFields* memory = mlx5::umem_fields(opcode)) {
      memory->ring.id.set(command, umem.number);
      if (memory->record) memory->record->id.set(command, umem.number);
    }
    return pass(MLX5_IB_METHOD_DEVX_OBJ_CREATE, command);
  }

  void modify(Made object, mlx5::Command opcode, uint16_t method = MLX5_IB_METHOD_DEVX_OBJ_MODIFY) {
    pass(method, mlx5::command(opcode, object.number, mlx5::kContextCommandSize), object.handle);
  }
  void query(Made object, mlx5::Command opcode) {
    modify(object, opcode, MLX5_IB_METHOD_DEVX_OBJ_QUERY);
  }

  void subscribe(Made object, EventType type, std::vector<Attribute> more = {}) {
    const uint32_t channel =
        s_.ioctl(MLX5_IB_OBJECT_DEVX_ASYNC_EVENT_FD, MLX5_IB_METHOD_DEVX_ASYNC_EVENT_FD_ALLOC,
                 {{MLX5_IB_ATTR_DEVX_ASYNC_EVENT_FD_ALLOC_HANDLE},
                  in(MLX5_IB_ATTR_DEVX_ASYNC_EVENT_FD_ALLOC_FLAGS, 0)});
    more.insert(more.end(),
                {{MLX5_IB_ATTR_DEVX_SUBSCRIBE_EVENT_FD_HANDLE, channel},
                 {MLX5_IB_ATTR_DEVX_SUBSCRIBE_EVENT_OBJ_HANDLE, object.handle},
                 in(MLX5_IB_ATTR_DEVX_SUBSCRIBE_EVENT_TYPE_NUM_LIST, uint16_t{raw(type)})});
    s_.ioctl(MLX5_IB_OBJECT_DEVX, MLX5_IB_METHOD_DEVX_SUBSCRIBE_EVENT, more);
  }

  Made umem;

 private:
  Script& s_;
};

inline void devx_queues(Script& s) {
  using namespace mlx5;
  DevxContext context(s);
  s.ioctl(MLX5_IB_OBJECT_DEVX, MLX5_IB_METHOD_DEVX_OTHER,
          {{.id = MLX5_IB_ATTR_DEVX_OTHER_CMD_IN, .bytes = command(Command::query_vport_state)},
           out(MLX5_IB_ATTR_DEVX_OTHER_CMD_OUT, 16)});
  s.ioctl(
      MLX5_IB_OBJECT_DEVX, MLX5_IB_METHOD_DEVX_QUERY_EQN,
      {in(MLX5_IB_ATTR_DEVX_QUERY_EQN_USER_VEC, 0), out(MLX5_IB_ATTR_DEVX_QUERY_EQN_DEV_EQN, 4)});
  const Uar uar{context.uar.number};
  const Made cq =
      context.create<CqContext>(Command::create_cq, cq_layout, kContextAt,
                                {.log_size = 4,
                                 .uar = uar,
                                 .eq = s.answer<Eqn>(MLX5_IB_ATTR_DEVX_QUERY_EQN_DEV_EQN),
                                 .record = 4160});
  context.subscribe(cq, EventType::completion);
  const Made pd = context.pass(MLX5_IB_METHOD_DEVX_OBJ_CREATE, command(Command::alloc_pd));
  const QpContext fields{.pd = Pdn{pd.number},
                         .uar = uar,
                         .send_cq = Cqn{cq.number},
                         .receive_cq = Cqn{context.cq.number},
                         .log_sq_size = 2,
                         .log_rq_size = 2,
                         .log_rq_stride = 6,
                         .record = 4096};
  const Made qp = context.create(Command::create_qp, qp_layout, kQpContextAt, fields);
  for (const Command opcode : {Command::rst2init_qp, Command::init2rtr_qp, Command::rtr2rts_qp}) {
    context.pass(MLX5_IB_METHOD_DEVX_OBJ_MODIFY,
                 command(opcode, qp_layout, kQpContextAt, fields, nullptr, qp.number), qp.handle);
  }
  context.cq = cq;
  post_nop(s, context, qp);
  context.query(qp, Command::query_qp);
  context.modify(cq, Command::modify_cq);
  context.query(cq, Command::query_cq);
  s.ioctl(MLX5_IB_OBJECT_DEVX_OBJ, MLX5_IB_METHOD_DEVX_OBJ_DESTROY,
          {{MLX5_IB_ATTR_DEVX_OBJ_DESTROY_HANDLE, qp.handle}});
}

inline void devx_target(Script& s) {
  using namespace mlx5;
  DevxContext context(s);
  const Pdn pd{context.pd.number};
  context.create<KeyContext>(Command::create_mkey, key_layout, kContextAt,
                             {.pd = pd, .length = 4096});
  const Made rmp = context.create<SrqContext>(Command::create_rmp, rmp_layout, kRmpContextAt,
                                              {.pd = pd, .log_size = 2, .record = 4096});
  context.query(rmp, Command::query_rmp);
  const Made dct = context.create<QpContext>(
      Command::create_dct, dct_layout, kContextAt,
      {.pd = pd, .receive_cq = Cqn{context.cq.number}, .srq = Srqn{rmp.number}});
  context.subscribe(dct, EventType::dct_drained);
  context.subscribe(dct, EventType::dct_drained, {in(MLX5_IB_ATTR_DEVX_SUBSCRIBE_EVENT_FD_NUM, 0)});
  context.query(dct, Command::query_dct);
  context.modify(dct, Command::drain_dct);
  s.call(Action::wait);
}

}  // namespace hcasim::fuzz
