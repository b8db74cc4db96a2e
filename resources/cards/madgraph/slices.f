c     Slices of a background in its hardness: the leptons' pT, plus the
c     missing pT, plus a quarter of the collision's mass. Each slice of
c     140 GeV is sampled twice as densely as the one below, up to the
c     last, which is open. MadGraph divides the events' weights by that.
      subroutine bias_wgt_custom(p, original_weight, bias_weight)
      implicit none
      include 'nexternal.inc'
      double precision p(0:3,nexternal), original_weight, bias_weight
      double precision stored_bias_weight, hardness, missing(2)
      logical impact_xsec, requires_full_event_info
      common/bias/stored_bias_weight, impact_xsec,
     &  requires_full_event_info
      logical is_a_j(nexternal), is_a_l(nexternal), is_a_b(nexternal),
     &  is_a_a(nexternal), is_a_onium(nexternal), is_a_nu(nexternal),
     &  is_heavy(nexternal), do_cuts(nexternal)
      common/to_specisa/is_a_j, is_a_a, is_a_l, is_a_b, is_a_nu,
     &  is_heavy, is_a_onium, do_cuts
      integer i

      hardness = sqrt(p(0,1)*p(0,2))/2
      missing = 0
      do i = 3, nexternal
        if (is_a_l(i)) hardness = hardness + norm2(p(1:2,i))
        if (is_a_nu(i)) missing = missing + p(1:2,i)
      enddo
      hardness = hardness + norm2(missing)
      bias_weight = 2d0**min(int(hardness/140), 14)
      impact_xsec = .false.
      end subroutine bias_wgt_custom
