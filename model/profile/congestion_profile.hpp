#pragma once

#include <cstdint>
#include <string>

namespace hcasim {

/// The names, units and defaults are those of mlxconfig. The table in
/// runner/config/link_keys.cpp says what each member means.
struct CongestionProfile {
  std::string control = "dcqcn";

  // The reaction point.
  uint32_t rate_to_set_on_first_cnp = 0;
  uint32_t initial_alpha_value = 1023;
  uint32_t dce_tcp_g = 1019;
  uint32_t dce_tcp_rtt = 1;
  uint32_t rate_reduce_monitor_period = 4;
  uint32_t rpg_gd = 11;
  uint32_t rpg_min_dec_fac = 50;
  uint32_t rpg_min_rate = 1;
  uint32_t rpg_max_rate = 0;
  bool clamp_tgt_rate = false;
  bool clamp_tgt_rate_after_time_inc = true;
  uint32_t rpg_time_reset = 300;
  uint32_t rpg_byte_reset = 32767;
  uint32_t rpg_threshold = 1;
  uint32_t rpg_ai_rate = 5;
  uint32_t rpg_hai_rate = 50;

  // The notification point.
  uint32_t min_time_between_cnps = 4;
  uint8_t cnp_dscp = 48;
  uint8_t cnp_802p_prio = 6;

  bool enabled() const { return control != "none"; }
};

}  // namespace hcasim
