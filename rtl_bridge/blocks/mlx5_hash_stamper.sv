// Puts a frame's RSS hash in its CQE, where mlx5_cqe_encoder has left zeros.
module mlx5_hash_stamper
  import hcasim_pkg::*;
(
  input  logic [127:0][7:0] entry_i,
  input  hash_t             hash_i,
  output logic [127:0][7:0] entry_o
);

  // Where the fields begin in the entry, which ends with the CQE.
  localparam int unsigned Hash = 64 + 12;
  localparam int unsigned Signature = 64 + 62;

  logic [4:0][7:0] stamp;
  assign stamp = {hash_i.ports, 2'b0, hash_i.ip, 2'b0, swap32(hash_i.value)};

  always_comb begin
    entry_o = entry_i;
    entry_o[Hash+:5] |= stamp;
    entry_o[Signature] ^= stamp[0] ^ stamp[1] ^ stamp[2] ^ stamp[3] ^ stamp[4];
  end

endmodule
