#pragma once

#include "driver_shim/drivers/mlx5_rate_table.hpp"

namespace hcasim::shim {

/// A raw Ethernet QP, which mlx5 does not have: the driver makes it of a TIS with an SQ, and an RQ
/// with a TIR, and keeps the QP's state itself.
class Mlx5RawQp {
 public:
  Mlx5RawQp(mlx5::Commands& commands, const QpContext& context, const RawQpParts& parts);

  /// That of the SQ, if there is one. A QP without queues gets one beyond all real numbers.
  Qpn number() const {
    return sq_.number.value_or(rq_.number.value_or(Qpn{kMask24 + tir_.value_or(0)}));
  }
  RawQpNumbers numbers() const { return {number(), rq_.number, tir_, tis_}; }

  void modify(const QpChange& change, Mlx5RateTable& rates);
  QpContext query();
  void destroy();

 private:
  struct Queue {
    Layout<mlx5::WorkQueueContext> layout;
    mlx5::Command modify;
    mlx5::Command query;
    std::optional<Qpn> number;
    mlx5::WorkQueueState state = mlx5::WorkQueueState::reset;
  };

  void create(const RawQpParts& parts);
  void move(Queue& queue, mlx5::WorkQueueState state, std::optional<uint16_t> rate_index = {});
  bool has_failed(Queue& queue);

  mlx5::Commands& commands_;
  QpContext context_;
  Queue sq_{mlx5::sq_layout, mlx5::Command::modify_sq, mlx5::Command::query_sq};
  Queue rq_{mlx5::rq_layout, mlx5::Command::modify_rq, mlx5::Command::query_rq};
  std::optional<uint32_t> tis_;
  std::optional<uint32_t> tir_;
  Mlx5RateTable::Index rate_;
};

}  // namespace hcasim::shim
