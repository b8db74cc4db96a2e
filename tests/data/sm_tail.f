c     The tail of a background in the leptons' pT plus the missing pT:
c     a cut at 400 GeV, and a smooth bias in place of the slices.
      double precision function user_pt_sum(p)
      implicit none
      include 'nexternal.inc'
      double precision p(0:3,nexternal), missing(2)
      logical is_a_j(nexternal), is_a_l(nexternal), is_a_b(nexternal),
     &  is_a_a(nexternal), is_a_onium(nexternal), is_a_nu(nexternal),
     &  is_heavy(nexternal), do_cuts(nexternal)
      common/to_specisa/is_a_j, is_a_a, is_a_l, is_a_b, is_a_nu,
     &  is_heavy, is_a_onium, do_cuts
      integer i

      user_pt_sum = 0
      missing = 0
      do i = 3, nexternal
        if (is_a_l(i)) user_pt_sum = user_pt_sum + norm2(p(1:2,i))
        if (is_a_nu(i)) missing = missing + p(1:2,i)
      enddo
      user_pt_sum = user_pt_sum + norm2(missing)
      end function user_pt_sum

      logical function dummy_cuts(p)
      implicit none
      include 'nexternal.inc'
      double precision p(0:3,nexternal), user_pt_sum

      dummy_cuts = user_pt_sum(p) > 400
      end function dummy_cuts

      subroutine bias_wgt_custom(p, original_weight, bias_weight)
      implicit none
      include 'nexternal.inc'
      double precision p(0:3,nexternal), original_weight, bias_weight
      double precision stored_bias_weight, user_pt_sum
      logical impact_xsec, requires_full_event_info
      common/bias/stored_bias_weight, impact_xsec,
     &  requires_full_event_info

      bias_weight = (min(user_pt_sum(p), 800d0)/400)**4
      impact_xsec = .false.
      end subroutine bias_wgt_custom
